/** test info **
 * OK: 2 */
#include <stdio.h>
#ifdef unix
#define printok() printf("@OK@\n")
#endif
static struct s { char c; } v = { '\'' }; // a remark
int twice(x) int x; { return 2 * \
x; }
int main(void) { if (twice(1.5e+1) == 0x1e) printok(); printok(); return 0; }
