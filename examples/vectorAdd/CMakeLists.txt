cmake_minimum_required(VERSION 3.10...3.25)
project(vectorAdd LANGUAGES CXX CUDA)

add_executable(vectorAdd vectorAdd.cu)
