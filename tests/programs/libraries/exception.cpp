// An exception that the library throws passes a destructor and is caught, all inside the region.
#include <cstdio>
#include <stdexcept>
#include <string>

__attribute__((noinline)) static char character(std::size_t index)
{
    std::string text(40, 'x');
    text.append("yz");
    return text.at(index);
}

__attribute__((noinline)) std::string work(std::size_t index)
{
    try {
        return {character(index)};
    } catch (const std::out_of_range &error) {
        return error.what();
    }
}

int main(int argc, char **)
{
    std::puts(work(99 + argc).c_str());
}
