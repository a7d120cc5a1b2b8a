@comment
What every test starts with. The tests keep their operands in volatile objects, so that the code
for an operation is run and not folded away.
@comment_

@def $head()
#include <stdio.h>
#define CHECK(condition) ((condition) ? printf("@OK@\n") : printf("@NG@ line %d\n", __LINE__))
@def_
