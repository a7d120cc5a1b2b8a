#include <stdint.h>
#include <stdio.h>

uint32_t gcd(uint32_t a, uint32_t b);

int main(void) {
  printf("%u\n", gcd(1071, 462));
}
