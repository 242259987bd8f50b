#include <gtest/gtest.h>
#include <unistd.h>

#include <string>

int Perimeter(const std::string& file);
int FirstSide(const int* sides);

TEST(Polygon, Passes) {
  EXPECT_EQ(Perimeter(DATA_FOLDER "/triangle.txt"), 12);
  EXPECT_EQ(Perimeter("triangle.txt"), 12);
}

TEST(Polygon, Fails) {
  EXPECT_EQ(Perimeter("triangle.txt"), 13);  // failure
}

TEST(Polygon, Crashes) { EXPECT_EQ(FirstSide(nullptr), 3); }

TEST(Polygon, Hangs) { EXPECT_EQ(pause(), 0); }
