#include "b.h"
int main(void) { OK; return 0; }
