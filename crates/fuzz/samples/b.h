#include <stdio.h>
#if 1
#define OK puts("@OK@")
#else
#include "no.h"
#endif
