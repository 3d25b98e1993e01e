/* Its dumps by each version of GCC are in tests/data/gcc. 6 + 12 + 4 + 2 = 24 FLOPs. */
double sum;
unsigned short marks[4];

static int halvings(unsigned n)
{
    int count = 0;
    for (; n > 1; n /= 2)
        count++;
    return count;
}

int main(void)
{
    double x[4] = {0};
    for (int i = halvings(64); i > 0; i--)
        sum += 1;
    for (int i = 0; i < 9; i++) {
        if (i == 6)
            break;
        x[i % 4] += 2 * sum;
    }
    for (int i = 0; i < 4; i++)
        switch (i) {
        case 1:
        case 3:
            sum /= 3;
            __attribute__((fallthrough));
        default:
            sum -= x[i];
            marks[i] = 1;
        }
    return 0;
}
