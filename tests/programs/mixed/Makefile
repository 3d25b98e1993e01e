# Builds the mixed program and its plug-ins in the current folder:  make -f PATH/Makefile
VPATH := $(dir $(lastword $(MAKEFILE_LIST)))
CXX = g++
CXXFLAGS = -std=c++17 -O2 -pthread
PLUGINS = $(foreach number,0 1 2 3 4 5 6 7 8,plugin$(number).so)

all: mixed $(PLUGINS)

mixed: main.o code.o signals.o threads.o processes.o
	$(CXX) $(CXXFLAGS) $^ -o $@ -Wl,-rpath,'$$ORIGIN'

%.o: %.cpp mixed.h plugin.h
	$(CXX) $(CXXFLAGS) -c $< -o $@

plugin%.so: plugin.cpp plugin.h
	$(CXX) $(CXXFLAGS) -shared -fPIC -DNUMBER=$* $< -o $@
