cmp.eq p6, p7 = r1, r2 ;;
(p6) adds r3 = -4, r3
ld4 r4 = [r3] ;;
