// The library's templates, as this compiler builds them: switches, tail calls and early exits.
#include <regex>
#include <string>

#include "../../unit/programs/trap.h"

int main()
{
	std::string text = "xxb112c";
	std::locale loaded;
	TRAP();
	bool is_found = std::regex_search(text, std::regex("(a+|b1*)2"));
	TRAP();
	return !is_found;
}
