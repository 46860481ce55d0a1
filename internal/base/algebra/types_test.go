package algebra_test

// Loading the built-in catalog gives the types their sizes and categories. It imports algebra, so only this package can load it.
import _ "pgsmj/catalog/builtin"
