#error "simt_api/asc_simt.h: the simulator does not run SIMT code"
