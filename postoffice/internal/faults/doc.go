// Package faults holds only tests. They run one mixed workload through the real client,
// handler and stores, on a disk that loses power, fails operations or fills up.
package faults
