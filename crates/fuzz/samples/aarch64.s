adrp x0, sym
ldr w1, [x0, #:lo12:sym]
add x1, x2, w3, sxtw #2
stp x1, x2, [sp, #-16]!
b.ne 1f
1:
