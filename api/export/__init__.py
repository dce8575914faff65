"""`dslc export`: chooses the samples, and writes what `lowering.export` lays out."""
