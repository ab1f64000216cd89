cdef class Node:
    cdef readonly int level
    cdef readonly bytes hash
    cdef object source
    cdef tuple _children
    cdef bytes _body
    cdef object _population

    cdef int load(self) except -1
    cdef bytes fetch_body(self)
    cdef Node child(self, bytes body, int index)

cdef bytes make_key(int level, const char *digest)
cdef bytes make_record(bytes key, const char *body, object population)
cdef bytes hash_body(bytes body)
cdef long count_bits(const char *data, Py_ssize_t size) noexcept
