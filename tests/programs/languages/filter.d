// Overloads and a template. Each multiplies its own number of times.
module filter;

__gshared double x = 1;

void scale(int) { x *= 1.001; }
void scale(char) { x = x * 1.001 * 1.002; }
void generic(T)(T) { x *= 1.001; }

extern (C) int main()
{
    scale(1);
    scale('a');
    generic(1);
    generic('a');
    return 0;
}
