// Package surface is only a test. It holds the program to spec/surface.txt, the list of all that others may depend on.
package surface
