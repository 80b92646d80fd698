// Loops, each written once. loops.cu makes kernels of them, and oracle.cpp runs them on the host and counts.
// STEP(index) loads a float and makes one multiply-add; DATA is a condition that depends on what was loaded.
// A name that begins with open_ cannot be counted exactly.

LOOP(thousand, for (int i = 0; i < 1000; i++) STEP(0))
LOOP(remainder_left, for (int i = 0; i < 1003; i++) STEP(i))
LOOP(million, for (long i = 0; i < 10000019; i++) STEP(i & 7))
LOOP(down_by_three, for (int i = 500; i >= -7; i -= 3) STEP(i + 7))
LOOP(unsigned_down, for (unsigned i = 333; i-- > 0;) STEP(i))
LOOP(wrapping_byte, for (unsigned char i = 200; i != 100; i++) STEP(i))
LOOP(past_the_sign, for (unsigned i = 0x7fffff00; i < 0x80000100; i++) STEP(i & 3))
LOOP(by_pointer, for (const volatile float *p = x + 5; p != x + 782; p++) STEP(p - x))
LOOP(below_pointer, for (const volatile float *p = x; p < x + 999; p += 7) STEP(p - x))
LOOP(halving, for (int i = 1 << 20; i > 0; i >>= 1) STEP(0))
LOOP(squares, for (int i = 0; i * i < 5000; i++) STEP(i))
LOOP(meeting, for (int i = 0, j = 1000; i < j; i += 3, j -= 2) STEP(i))
LOOP(nested, for (int i = 0; i < 130; i++) for (int j = 0; j < 70; j++) for (int k = 0; k < 101; k++) STEP(i + j + k))
LOOP(triangle, for (int i = 0; i < 300; i++) for (int j = 0; j < i; j++) STEP(j))
LOOP(band, for (int i = 0; i < 200; i++) for (int j = i; j < 400 - i; j += 3) STEP(j))
LOOP(window, for (int i = 0; i < 500; i++) for (int j = i; j < i + 77; j++) STEP(j))
LOOP(from_argument, for (int i = n; i < n + 100; i++) STEP(i))
LOOP(every_third, for (int i = 0; i < 1000; i++) if (i % 3 == 0) STEP(i))
LOOP(
    second_part, for (int i = 0; i < 1000; i++) {
        STEP(i);
        if (i > 617)
            STEP(i + 1);
    })
LOOP(
    early_break, for (int i = 0; i < 1000; i++) {
        STEP(i);
        if (i == 444)
            break;
        STEP(0);
    })
LOOP(
    carried, int k = 0; for (int i = 0; i < 400; i++) {
        STEP(i);
        k += 2;
    } for (; k < 1000; k++) STEP(k))
LOOP(
    longer_arm, for (int i = 0; i < 500; i++) if (DATA) {
        STEP(i);
        STEP(i + 1);
        STEP(i + 2);
    } else STEP(3))
LOOP(guarded, if (n > 0) for (int i = 0; i < 999; i++) STEP(i))
LOOP(
    switched, for (int i = 0; i < 600; i++) switch (i / 100) {
case 0:
    STEP(0);
case 1:
    STEP(1);
    break;
case 2:
    STEP(2);
case 3:
    STEP(3);
case 4:
    STEP(4);
    })

LOOP(open_argument, for (int i = 0; i < n; i++) STEP(i))
LOOP(open_start, for (int i = n; i < 1000; i += 32) STEP(i))
LOOP(
    open_break, for (int i = 0; i < 1000; i++) {
        STEP(i);
        if (!DATA)
            break;
    })
LOOP(
    open_late_break, for (int i = 0; i < 1000; i++) {
        STEP(i);
        if (i > 900 && !DATA)
            break;
    })
LOOP(open_step, for (int i = 0; i < 1000; i += DATA ? 1 : 2) STEP(i))
LOOP(open_either_bound, for (int i = 0, end = n > 1 ? 100 : 200; i < end; i++) STEP(i))
LOOP(open_inner, for (int i = 0; i < 100; i++) for (int j = 0; j < n; j++) STEP(j))
