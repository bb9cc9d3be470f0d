#include "hitstream/cli/Run.h"

int main(int argc, char** argv) { return hitstream::runProgram(hitstream::Program::Cuda, argc, argv); }
