#include <fstream>
#include <string>

int Perimeter(const std::string& file) {
  std::ifstream sides(file);
  int sum = 0;
  for (int side = 0; sides >> side;) sum += side;
  return sum;
}

int FirstSide(const int* sides) {
  return sides[0];  // crash
}
