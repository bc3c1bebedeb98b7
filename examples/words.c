// Counts the different words of a text that it makes up. It has one slow spot, which
// docs/tutorial.md finds and fixes.
#include <ctype.h>
#include <stdio.h>
#include <string.h>

// Without this, a compiler would merge so small a program into main.
#define SEPARATE __attribute__((noinline))

enum { LINES = 100, LINE_SIZE = 20000, SLOTS = 1 << 16, WORD_SIZE = 8 };

static char words[SLOTS][WORD_SIZE];
static int different;

SEPARATE void read_line(char *line)
{
	static unsigned seed = 1;
	for (int i = 0; i < LINE_SIZE - 1; i++) {
		seed = seed * 1103515245 + 12345;
		line[i] = i % 5 == 4 ? ' ' : "etaoinshETAOINSH"[seed >> 28];
	}
	line[LINE_SIZE - 1] = 0;
}

SEPARATE void lower_case(char *line)
{
	for (size_t i = 0; i < strlen(line); i++)
		line[i] = tolower(line[i]);
}

SEPARATE void add_word(const char *word)
{
	unsigned slot = 0;
	for (const char *letter = word; *letter; letter++)
		slot = (slot * 31 + *letter) % SLOTS;
	while (words[slot][0] && strcmp(words[slot], word))
		slot = (slot + 1) % SLOTS;
	different += !words[slot][0];
	snprintf(words[slot], WORD_SIZE, "%s", word);
}

SEPARATE void count_words(char *line)
{
	for (char *word = strtok(line, " "); word; word = strtok(NULL, " "))
		add_word(word);
}

int main(void)
{
	static char line[LINE_SIZE];
	for (int i = 0; i < LINES; i++) {
		read_line(line);
		lower_case(line);
		count_words(line);
	}
	printf("%d different words\n", different);
	return 0;
}
