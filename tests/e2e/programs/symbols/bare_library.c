/* Needs no C library, so that it can be built for any machine. */
int imported_one(int value);
int imported_two(int value);
int exported(int value);

int exported(int value)
{
	return imported_one(value) + imported_two(value); // BODY
}
