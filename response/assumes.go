package response

// AssumesMore reports whether anything is assumed beside what [Space.Monotone] reports.
func (s *Space) AssumesMore() bool {
	others, _ := s.besideMonotone()
	return len(others) > 0 || len(s.limits) > 0
}
