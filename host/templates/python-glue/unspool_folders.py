"""Where code is during the build. componentize-py numbers the folders that it is given, in their order."""

LIBRARY = "/python/"
GLUE = "/0/"
AUTHOR = "/1/"
DEPENDENCIES = "/2/"
