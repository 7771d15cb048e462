/* Functions whose symbols an older demangler cannot read. */
volatile double x = 1;

void scale(_Float16)
{
    x = x * 1.001;
}

void scale(float)
{
    x = x * 1.001 * 1.002;
}

template <class T>
concept Small = sizeof(T) < 8;

template <Small T> void constrained(T)
{
    x = x * 1.001;
}

int main()
{
    scale((_Float16)1);
    scale(1.0F);
    constrained('a');
    constrained(1);
}
