package datetime

// Zone is a time zone.
type Zone struct {
	name string
}

// Name returns the zone's name as SHOW TimeZone prints it.
func (z *Zone) Name() string {
	if z == nil {
		return "UTC"
	}
	return z.name
}
