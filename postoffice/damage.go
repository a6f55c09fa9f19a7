package postoffice

// DamageReport is the damage that an office knows of without a check. It is empty if there is none.
type DamageReport struct {
	Problems []Problem `json:"problems"`
}
