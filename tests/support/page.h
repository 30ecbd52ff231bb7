/* Reads a report page, which is well-formed XML. */
#pragma once

/* The number that the XPath's value starts with. Quote with " inside the XPath. */
double page_number(const char *file, const char *xpath);

#define TILE(label) "//div[dt=\"" label "\"]/dd"
#define SECTION(heading) "//section[h2=\"" heading "\"]"

/* An element of a section's widest figure. */
#define DRAWN(heading, element) SECTION(heading) "/figure[1]//*[local-name()=\"" element "\"]"
