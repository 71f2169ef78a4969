// Ordinary C++: containers, streams and the allocator.
#include <map>
#include <sstream>
#include <string>

#include "spin.h"

int main()
{
	size_t sum = 0;
	while (thread_seconds() < 3) {
		std::map<std::string, double> values;
		for (int i = 0; i < 500; i++) {
			std::ostringstream name;
			name << "a rather long name " << i * 0.37;
			values[name.str()] += i;
		}
		sum += values.size();
	}
	return sum == 0;
}
