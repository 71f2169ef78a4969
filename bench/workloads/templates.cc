// Work for the compiler: it is only compiled, never run.
#include <future>
#include <iostream>
#include <map>
#include <regex>

int main(int, char **argv)
{
	std::map<std::string, bool> matches;
	matches[argv[1]] = std::regex_match(argv[2], std::regex(argv[1]));
	std::cout << std::async([&] { return matches.size(); }).get();
}
