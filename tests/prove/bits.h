/* The provers work on integers, so they are told what the operators on bits compute. These
 * identities are all that the proofs assume; none says anything about Snug. */
#ifndef SNUG_TESTS_PROVE_BITS_H
#define SNUG_TESTS_PROVE_BITS_H

/* clang-format off */
#define FIELD(from, to) \
    (\forall integer x; x >= 0 ==> \
        (x & ((1 << (to)) - (1 << (from)))) == x % (1 << (to)) - x % (1 << (from)))

/*@ axiomatic bits {
      axiom fields: FIELD(0, 8) && FIELD(0, 22) && FIELD(22, 32);
    }
*/
/* clang-format on */

#endif
