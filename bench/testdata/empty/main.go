// Empty is the Go program that does nothing, whose run is the least that a command can cost.
package main

func main() {}
