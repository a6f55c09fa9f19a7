package server

const (
	maxClients  = 4096 // on the socket, and again on TCP
	maxScrapers = 32
	// ampleDescriptors is enough for the most of both.
	ampleDescriptors = 1 << 14
)

// clientsEach is how many connections the socket may have, and TCP too. A quarter of the
// descriptors stays for the store, which opens files as it works and must never be short of one.
func clientsEach(options Options) int {
	spare := descriptorLimit() * 3 / 4
	if options.Metrics != "" {
		spare -= maxScrapers
	}
	if options.Listen != "" {
		spare /= 2
	}
	return max(1, min(spare, maxClients))
}
