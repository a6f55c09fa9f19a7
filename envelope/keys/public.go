package keys

import "github.com/saipost/saipost/envelope"

// Public returns the public halves of a seat's keys, without asking its custody for the private ones.
func (d Dir) Public(seat string) (envelope.PublicKeys, error) {
	f, err := d.find(seat)
	if f.Custody == File {
		return f.public(), err
	}
	return f.Public, err
}
