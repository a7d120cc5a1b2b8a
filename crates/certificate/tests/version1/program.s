
	.text
	.balign 1
	.globl count
	.type count, %function
count:
	sub $56, %rsp
	mov %rbx, 48(%rsp)
	mov 64(%rsp), %rcx
	mov %rdi, %rax
	mov %rax, 24(%rsp)
	mov %rsi, %rax
	mov %rax, 32(%rsp)
	mov %rcx, %rbx
	mov %rbx, 40(%rsp)
	movabs $0, %rbx
	movabs $0, %rax
.L1_1:
	mov 24(%rsp), %rsi
.L1_2:
	cmp %rsi, %rbx
	mov %rsi, 24(%rsp)
	jl .L1_4
	jmp .L1_7
.L1_4:
	lea (,%rbx,4), %rsi
	mov %rsi, 8(%rsp)
	mov 32(%rsp), %rsi
	add %rsi, total(%rip)
	mov %rax, %rdi
	mov 8(%rsp), %rsi
	mov 40(%rsp), %rax
	mov %rax, %rcx
	mov %rcx, 0(%rsp)
	call report
	lea 1(%rbx), %rbx
	movabs $1000, %rsi
	cmp %rsi, %rax
	je .L1_7
.L1_5:
	mov 24(%rsp), %rsi
	jmp .L1_2
.L1_7:
	mov %rbx, rcx(%rip)
	mov 40(%rsp), %rsi
	sub %rsi, %rax
	mov 48(%rsp), %rbx
	add $56, %rsp
	ret
	.size count, . - count

	.text
	.balign 1
	.globl wait
	.type wait, %function
wait:
.L2_2:
	jmp .L2_2
	.size wait, . - wait

	.data
	.balign 8
	.globl total
	.type total, %object
total:
	.byte 5
	.zero 7
	.size total, 8

	.bss
	.balign 8
	.globl rcx
	.type rcx, %object
rcx:
	.zero 16
	.size rcx, 16

	.section .note.GNU-stack, "", %progbits
