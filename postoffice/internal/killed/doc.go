// Package killed has only tests. Worker processes finish a graph of jobs while they and the daemon are killed,
// and Porcupine checks what the office answered.
//
// Start at jobs_test.go. relay_test.go records each request and brings the faults about, and model_test.go has the rules.
package killed
