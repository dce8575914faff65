#error "lib/matmul_intf.h: the simulator has no cube unit"
