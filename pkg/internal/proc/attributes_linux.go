package proc

import "syscall"

func attributes(dieWithUs bool) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	if dieWithUs {
		attr.Pdeathsig = syscall.SIGTERM
	}
	return attr
}
