// A few lines that keep a compiler busy for seconds.
#include <bits/stdc++.h>

int main(int, char **words)
{
	std::regex pattern(words[1]);
	std::map<std::string, int> matches;
	for (std::string word; std::cin >> word;)
		if (std::regex_search(word, pattern))
			matches[word]++;
	std::cout << matches.size() << '\n';
}
