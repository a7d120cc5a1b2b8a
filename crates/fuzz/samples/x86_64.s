1: leaq 8(%rax,%rbx,4), %rcx; addl $(3<<2)|1, sym+4(%rip)
jne 2f # on
movzbl %ah, %eax
2:
