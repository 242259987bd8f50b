cmake_minimum_required(VERSION 3.18)
project(vectorAdd LANGUAGES CXX CUDA)

add_executable(vectorAdd vectorAdd.cu)
