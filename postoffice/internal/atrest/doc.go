// Package atrest holds only tests. They damage each file of a closed office, and use it again through the real client.
package atrest
