<?xml version="1.0"?>
<!-- SPDX-License-Identifier: MIT -->
<!--
  Turns CTest's JUnit report into the input of count-cases.awk. Each test becomes a line with a tab,
  its outcome, a tab and its name, and then its output. Tabs in the output become spaces, so that
  no line of output looks like the start of a test.
-->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="text" encoding="UTF-8"/>
  <xsl:template match="/">
    <xsl:for-each select="testsuite/testcase">
      <xsl:text>&#9;</xsl:text>
      <xsl:choose>
        <xsl:when test="@status = 'run'">passed</xsl:when>
        <!-- CTest also calls a test skipped if it could not start it. That is a failure. -->
        <xsl:when test="@status = 'disabled' or starts-with(skipped/@message, 'SKIP_')">skipped</xsl:when>
        <xsl:otherwise>failed</xsl:otherwise>
      </xsl:choose>
      <xsl:value-of select="concat('&#9;', @name, '&#10;', translate(system-out, '&#9;', ' '), '&#10;')"/>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>
