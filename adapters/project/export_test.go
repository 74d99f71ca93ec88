package project

import "time"

// WithLongStatusTimeout raises statusTimeout, so that a loaded machine does not report a clean checkout as dirty.
func (p *Project) WithLongStatusTimeout() *Project {
	p.statusTimeout = time.Minute
	return p
}
