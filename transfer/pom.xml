<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.keelson</groupId>
    <artifactId>keelson</artifactId>
    <version>0.3.0-SNAPSHOT</version>
  </parent>
  <artifactId>keelson-transfer</artifactId>
  <description>The frames, keys and image files of an import or export</description>

  <dependencies>
    <dependency>
      <groupId>io.keelson</groupId>
      <artifactId>keelson-authority</artifactId>
    </dependency>
  </dependencies>
</project>
