<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.keelson</groupId>
    <artifactId>keelson</artifactId>
    <version>0.3.0-SNAPSHOT</version>
  </parent>
  <artifactId>keelson-authority</artifactId>
  <description>Pure decisions: quorums, election, membership, retirement and placement</description>
</project>
