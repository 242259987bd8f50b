extern "C" void Crash(const char* how);

int main(int argc, char** argv) { Crash(argc > 1 ? argv[1] : "null"); }
