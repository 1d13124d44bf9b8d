/* The provers work on integers, so they are told what the operators on bits compute. These
 * identities are all that the proofs assume; none says anything about Snug. */
#ifndef SNUG_TESTS_PROVE_BITS_H
#define SNUG_TESTS_PROVE_BITS_H

/* clang-format off */
#define LEFT(k) (\forall integer x; x >= 0 ==> (x << (k)) == x * (1 << (k)))
#define RIGHT(k) (\forall integer x; x >= 0 ==> (x >> (k)) == x / (1 << (k)))
#define FIELD(from, to) \
    (\forall integer x; x >= 0 ==> \
        (x & ((1 << (to)) - (1 << (from)))) == x % (1 << (to)) - x % (1 << (from)))
#define DISJOINT(x, y, k) \
    (\forall integer a, b; 0 <= (x) < (1 << (k)) && (y) >= 0 && (y) % (1 << (k)) == 0 \
        ==> (a | b) == a + b)

/*@ axiomatic bits {
      axiom left: LEFT(7) && LEFT(SHIFT - 3);
      axiom right: RIGHT(10) && RIGHT(SHIFT);
      axiom fields: FIELD(0, 10) && FIELD(0, 19) && FIELD(10, 19) && FIELD(SHIFT, 19);
      axiom disjoint: DISJOINT(a, b, SHIFT) && DISJOINT(b, a, SHIFT);
      axiom bit_18: \forall integer x; x >= 0 ==> ((x & 0x40000) != 0 <==> x % 0x80000 >= 0x40000);
      axiom set_bit_0: \forall integer x; x >= 0 ==> (x | 1) == x - x % 2 + 1;
      axiom round_down: \forall integer x; 0 <= x <= 0xFFFFFFFF ==> (x & 0xFFFFFFF8) == x - x % 8;
    }
*/
/* clang-format on */

#endif
