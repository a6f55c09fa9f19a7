// Package surface is only a test. It holds the program to spec/surface.txt, the list of all that others may depend on:
// commands, their JSON, refusal codes, routes, MCP tools, and the Go client with the types that its methods use.
package surface
