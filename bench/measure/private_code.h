// The physical pages of a file's code are the same in every process that runs it, for as long as
// the system caches the file. About one copy of a program in fifty gets pages on which a small
// kernel is 4% slower, and no number of fresh processes would average that out.
#pragma once

namespace kg {

// Gives this process its own copy, on whatever pages are free, of the code that it has run so far.
// Code that the system will not let it write stays where it is.
void make_code_private();

}  // namespace kg
