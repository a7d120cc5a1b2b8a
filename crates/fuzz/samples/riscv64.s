lui a0, %hi(sym+4)
lw a1, %lo(sym+4)(a0)
li t0, -0x7ff*3
beqz a0, 1f
1:
