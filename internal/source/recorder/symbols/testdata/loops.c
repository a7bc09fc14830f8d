// Functions whose loop only waits, and ones whose loop works. It needs no C library.
#ifdef __x86_64__
#define HINT __builtin_ia32_pause()
#else
#define HINT __asm__ volatile("yield")
#endif

volatile int *flags;

void spin_flag(volatile int *f) { while (!*f); }
void spin_global(int step) { while (flags[1] != step); }
void spin_index(volatile long *f, int rank, int step) { while (f[8 * (1 - rank)] < step); }
void spin_byte(volatile char *f, char step) { while (*f != step); }
void spin_bit(volatile unsigned *f, int bit) { while (!(*f & 1u << bit)); }
void spin_double(volatile double *f, double time) { while (*f < time); }
void spin_both(volatile int *f, int step) { while (f[0] < step || f[16] < step); }
void spin_either(volatile int *f, int step) { while (f[0] < step && !f[16]); }
void spin_atomic(int *f, int step) { while (__atomic_load_n(f, __ATOMIC_ACQUIRE) < step); }
void spin_fence(int *f, int step) { while (*f < step) __sync_synchronize(); }
long spin_counted(volatile int *f) { long n = 0; while (!*f) { n++; HINT; } return n; }

struct node { struct node *next; };
struct node *work_chase(struct node *n) { while (n->next) n = n->next; return n; }
int work_root(int *parent, int i) { while (parent[i] != i) i = parent[i]; return i; }
int work_find(int *a, int x) { int i = 0; while (a[i] != x) i++; return i; }
volatile char *work_length(volatile char *s) { while (*s) s++; return s; }
void work_delay(long n) { for (volatile long i = 0; i < n; i++); }
void work_limit(volatile long *n) { for (long i = 0; i < *n; i++); }
void work_down(volatile int *count) { while (--*count); }
void work_tickets(long *next, long n) { while (__atomic_fetch_add(next, 1, __ATOMIC_RELAXED) < n); }
double work_sum(double *a, int n) { double s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }
double work_grow(double x, volatile double *limit) { while (x < *limit) x = x * 1.001; return x; }
int work_gcd(int a, int b) { while (b) { int rest = a % b; a = b, b = rest; } return a; }
int work_search(int *a, int n, int x) {
    int low = 0;
    while (low < n) {
        int middle = (low + n) / 2;
        if (a[middle] < x) low = middle + 1; else n = middle;
    }
    return low;
}
